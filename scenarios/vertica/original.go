package vertica

import (
	"regexp"
	"slices"
	"strings"

	"wlmsim/scenarios/configfile"
	"wlmsim/scenarios/dialect"
)

// secretPattern matches a comment that may hold a credential.
var secretPattern = regexp.MustCompile(`(?i)identified|pass(?:word|wd|phrase)|\bpwd?\b|secret|token|salt|auth|\s-w\s|://`)

// extractPoolStatements returns the statements of file that affect pools, with their comments and layout.
// It keeps no other statement, no password, and no comment that matches secretPattern.
func extractPoolStatements(file dialect.File) dialect.File {
	s := &script{Collector: configfile.NewCollector(file)}
	var out strings.Builder
	statements, trailing := s.splitStatements(file)
	defaultPool := ""
	for _, statement := range statements {
		pool, setsPool := statement.findParameterValue(defaultPoolParameter)
		replan, setsReplan := statement.findParameterValue(alwaysReplanParameter)
		rest := statement[1:]
		switch {
		case setsPool || setsReplan:
			// The statement may set other parameters too, and some of those are credentials.
			text := statement[0].leading
			if setsPool {
				defaultPool = pool.value
				text += formatConfigParameter(defaultPoolParameter, pool.value)
			}
			if setsPool && setsReplan {
				text += ";\n"
			}
			if setsReplan {
				text += formatConfigParameter(alwaysReplanParameter, replan.value)
			}
			statement = sqlStatement{{Text: text}}
		case rest.takeKeywords("USER") && statement.findKeywords("DROP") != 0:
			statement = reduceUserStatement(statement, defaultPool)
		case statement.findKeywords("RESOURCE", "POOL") < 0 && statement.findKeywords("DROP", "USER") != 0:
			statement = nil
		}
		if statement != nil {
			out.WriteString(statement.formatText() + ";")
		}
	}
	return dialect.File{Path: file.Path, Text: []byte(strings.TrimSpace(out.String()+trailing) + "\n")}
}

// formatConfigParameter returns the statement that sets a configuration parameter, or clears it if value is empty.
func formatConfigParameter(name, value string) string {
	if value == "" {
		return "ALTER DATABASE DEFAULT CLEAR PARAMETER " + name
	} else if value != "0" && value != "1" {
		value = quoteSQLString(value)
	}
	return "ALTER DATABASE DEFAULT SET PARAMETER " + name + " = " + value
}

// formatText returns the statement as it was typed, without its semicolon.
func (s sqlStatement) formatText() string {
	var out strings.Builder
	for _, token := range s {
		out.WriteString(token.leading)
		if !token.quoted || strings.ContainsAny(token.Text[:1], "'\"$") {
			out.WriteString(token.Text)
		} else {
			out.WriteString(quoteSQLString(token.value)) // it had curly quotes
		}
	}
	return out.String()
}

// reduceUserStatement keeps only the pool, the caps and the new name of a CREATE USER or an ALTER USER. One that
// loses a clause becomes an ALTER USER, since it must not create a user without its password.
func reduceUserStatement(statement sqlStatement, defaultPool string) sqlStatement {
	rest := statement[2:]
	rest.takeKeywords("IF", "NOT", "EXISTS")
	name := rest.takeToken()
	var clauses sqlStatement
	discardedDiagnostics, user := configfile.Collector{}, newUserDeclaration("", name.Location, 0)
	keepsAllClauses := true
	for len(rest) > 0 {
		before := rest
		switch {
		case rest.takeKeywords("RESOURCE", "POOL"), rest.takeKeywords("FOR", "SUBCLUSTER"), rest.takeKeywords("RENAME", "TO"):
			rest.takeToken()
		case rest.takeKeywords("FOR", "CURRENT", "SUBCLUSTER"), readParameter(&discardedDiagnostics, &rest, userParameters, user):
		default:
			rest.takeToken()
			keepsAllClauses = false
			continue
		}
		clauses = append(clauses, before[:len(before)-len(rest)]...)
	}
	if keepsAllClauses {
		return statement
	}
	newToken := func(text string) sqlToken { return sqlToken{Text: text, leading: " "} }
	if statement.findKeywords("CREATE") == 0 && defaultPool != "" && clauses.findKeywords("RESOURCE", "POOL") < 0 {
		clauses = slices.Insert(clauses, 0, newToken("RESOURCE POOL "+quoteSQLName(defaultPool)))
	}
	if clauses == nil {
		return nil
	}
	head := sqlStatement{{Text: "ALTER USER", leading: statement[0].leading}, name}
	return append(head, clauses...)
}
