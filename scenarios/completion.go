package scenarios

// ListConfigNames returns the names of a scenario's configs for shell completion. It does not read the trace, and
// ignores errors.
func ListConfigNames(path string) (names []string) {
	text, err := ReadText(path)
	if err != nil {
		return nil
	}
	doc, err := parseDocument(path, text)
	if err != nil {
		return nil
	}
	file, _ := doc.decodeFile()
	for _, config := range file.Configs {
		if config.Name != "" {
			names = append(names, config.Name)
		}
	}
	return names
}
