package table

import (
	"cmp"
	"strings"
)

// A pathKind is the relation of a dotted path to Options.JSONPaths.
type pathKind uint8

const (
	unusedPath pathKind = iota
	pathPrefix
	columnPath
)

// NameJSONPath returns the column name for one of Options.JSONPaths.
func NameJSONPath(path string) string { return NormalizeName(strings.ReplaceAll(path, ".", "_")) }

func indexPaths(paths []string) map[string]pathKind {
	kinds := map[string]pathKind{}
	for _, path := range paths {
		kinds[path] = columnPath
		for prefix, _, found := strings.CutLast(path, "."); found; prefix, _, found = strings.CutLast(prefix, ".") {
			kinds[prefix] = pathPrefix
		}
	}
	return kinds
}

// readNestedValue reads the value at path, and adds the columns in it to the current row of rows.
func (j *jsonReader) readNestedValue(rows *rowBuffer, path string, depth int) error {
	switch kind := j.nestedPaths[path]; {
	case kind == columnPath:
		cell, err := j.readCellValue(depth)
		rows.hasNestedColumn = true
		return cmp.Or(err, rows.putNamedCell(strings.ReplaceAll(path, ".", "_"), cell))
	case kind == unusedPath || j.PeekKind() != '{':
		return j.SkipValue()
	}
	if _, err := j.ReadToken(); err != nil {
		return err
	}
	return j.forEachMember(func() error {
		key, err := j.readCellValue(depth)
		if err != nil {
			return err
		}
		return j.readNestedValue(rows, path+"."+key, depth)
	})
}

// emitNestedRows emits the rows at firstDepth and at each deeper level that has nested columns, since one file may
// hold both single objects and lists of them.
func (j *jsonReader) emitNestedRows(firstDepth int) error {
	for depth := firstDepth; depth < len(j.objects); depth++ {
		if rows := &j.objects[depth]; rows.hasNestedColumn {
			if err := j.emitRows(rows); err != nil {
				return err
			}
		}
	}
	return nil
}
