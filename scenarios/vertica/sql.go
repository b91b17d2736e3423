package vertica

import (
	"regexp"
	"slices"
	"strings"

	"wlmsim/model/diagnostic"
	"wlmsim/scenarios/configfile"
	"wlmsim/scenarios/dialect"
)

// A sqlToken is a word, a number, a quoted name, a string or one punctuation character of a Vertica script.
type sqlToken struct {
	// Location.Text holds the token as it was typed.
	configfile.Location
	value  string
	quoted bool
	// leading is the white space and the comments before the token, without those that match secretPattern.
	leading string
}

// A sqlStatement is the tokens of one statement that are still to be read.
type sqlStatement []sqlToken

// takeKeywords consumes words if they are the next tokens, and reports whether it did.
func (s *sqlStatement) takeKeywords(words ...string) bool {
	if len(*s) < len(words) {
		return false
	}
	for i, word := range words {
		if token := (*s)[i]; token.quoted || !strings.EqualFold(token.value, word) {
			return false
		}
	}
	*s = (*s)[len(words):]
	return true
}

// findKeywords returns the index of the first occurrence of the sequence words, or -1.
func (s sqlStatement) findKeywords(words ...string) int {
	for i := range s {
		if rest := s[i:]; rest.takeKeywords(words...) {
			return i
		}
	}
	return -1
}

// takeToken reads one token. At the end of the statement it has no text.
func (s *sqlStatement) takeToken() (token sqlToken) {
	if len(*s) > 0 {
		token, *s = (*s)[0], (*s)[1:]
	}
	return token
}

var (
	newlineNormalizer = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	vsqlPrompt        = regexp.MustCompile(`^\s*[\w.@:]*[=-]>`)
	vsqlFailed        = regexp.MustCompile(`^(ERROR|ROLLBACK) \d+:`)
	// typedSQL distinguishes a statement from the command tag that vsql prints after it.
	typedSQL = regexp.MustCompile(`(?i)^\s*(CREATE|ALTER|DROP)\s+(RESOURCE\s+POOL|USER)\s+\S`)
)

// removeVsqlOutput blanks the prompts and replies of a pasted vsql session, and preserves line numbers.
func (s *script) removeVsqlOutput(file dialect.File) string {
	text := newlineNormalizer.Replace(string(file.Text))
	if isCatalogTable(file.Text) {
		return s.convertCatalogTables(file.Path, text)
	}
	lines := strings.Split(text, "\n")
	if !slices.ContainsFunc(lines, vsqlPrompt.MatchString) {
		return text
	}
	s.AddNote("%s is a pasted vsql session, so its prompts and replies were skipped.", file.Path)
	isInStatement := false
	for i, line := range lines {
		prompt := vsqlPrompt.FindString(line)
		if prompt == "" && !isInStatement && !typedSQL.MatchString(line) {
			lines[i] = ""
			if vsqlFailed.MatchString(line) {
				s.AddError(diagnostic.InvalidValue, configfile.NewLocation(file.Path, i+1, ""), "Vertica refused the statement above; remove it and this reply")
			}
			continue
		}
		lines[i] = line[len(prompt):]
		if code, _, _ := strings.Cut(lines[i], "--"); strings.TrimSpace(code) != "" {
			code = strings.TrimSpace(code)
			isInStatement = !strings.HasSuffix(code, ";") && code[0] != '\\'
		}
	}
	return strings.Join(lines, "\n")
}

// sqlLexeme matches what comes next. Its groups are: white space, a comment or a vsql
// backslash command; a quoted token; an unterminated quote or comment; and any other token.
var sqlLexeme = regexp.MustCompile(`(?s)^(?:([\s\p{Zs}]+|--[^\n]*|\\[^\n]*|/\*.*?\*/)` +
	`|('(?:[^']|'')*'|"(?:[^"]|"")*"|[‘’][^‘’\n]*[‘’]|[“”][^“”\n]*[“”]|\$\$.*?\$\$)` +
	`|(['"‘’“”]|/\*|\$\$)` +
	`|([-+]?\d[\w.%]*|[\p{L}_][\p{L}\p{N}_$]*|.))`)

// stopOnError is the one vsql command that is kept, since others may hold a password.
const stopOnError = `\set ON_ERROR_STOP on`

// splitStatements splits a script at its semicolons. trailing is the white space and the comments after the last token.
func (s *script) splitStatements(file dialect.File) (all []sqlStatement, trailing string) {
	var leading strings.Builder
	var statement sqlStatement
	at := configfile.NewLocation(file.Path, 1, "")
	for rest := s.removeVsqlOutput(file); rest != ""; at.Line += strings.Count(at.Text, "\n") {
		parts := sqlLexeme.FindStringSubmatch(rest)
		at.Text, rest = parts[0], rest[len(parts[0]):]
		switch {
		case parts[1] != "":
			if at.Text == stopOnError || at.Text[0] != '\\' && !secretPattern.MatchString(at.Text) {
				leading.WriteString(at.Text)
			} else if strings.HasPrefix(at.Text, "/*") {
				leading.WriteByte(' ')
			}
		case parts[2] != "":
			statement = append(statement, sqlToken{at, s.unquoteToken(at), true, leading.String()})
			leading.Reset()
		case parts[3] != "":
			s.AddError(diagnostic.Syntax, at, "this is never closed; add the end of the quote or comment")
			return all, ""
		case at.Text != ";":
			statement = append(statement, sqlToken{at, at.Text, false, leading.String()})
			leading.Reset()
		case len(statement) > 0:
			all, statement = append(all, statement), nil
		}
	}
	if len(statement) > 0 {
		all = append(all, statement)
	}
	return all, leading.String()
}

func (s *script) unquoteToken(at configfile.Location) string {
	if quote := at.Text[:1]; quote == `'` || quote == `"` {
		return strings.ReplaceAll(at.Text[1:len(at.Text)-1], quote+quote, quote)
	} else if quote != "$" {
		s.AddWarning(diagnostic.Lint, configfile.NewLocation(at.Path, at.Line, ""), "curly quotes were read as straight ones, but Vertica refuses them; retype them")
	}
	return strings.Trim(at.Text, "‘’“”$")
}

var (
	plainName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	// reservedWords are the reserved words of SQL, and the keywords of the statements about pools.
	reservedWords = strings.Fields(`all and any array as asc authorization between bigint binary bit boolean both case cast char
		character_length char_length check collate column constraint correlation create cross current current_database current_date
		current_schema current_time current_timestamp current_user datediff datetime decimal decode default deferrable desc distinct
		else encoded end except exists extract false float for foreign from full grant group having if ilike ilikeb in initially inner
		inout int integer intersect interval intervalym into is isnull join ksafe leading left like likeb limit localtime localtimestamp
		long match minus money natural nchar new none not notnull null nullsequal number numeric offset old on only or order out outer over
		overlaps overlay pinned position precision primary raw real references right row schema select session_user similar smalldatetime
		smallint some substring sysdate table text then time timeseries timestamp timestampadd timestampdiff timestamptz timetz timezone tinyint
		to trailing treat trim true unbounded union unique user using uuid varbinary varchar varchar2 when where window with within`)
)

// quoteSQLName quotes a name unless it is plain.
func quoteSQLName(name string) string {
	if plainName.MatchString(name) && !slices.Contains(reservedWords, strings.ToLower(name)) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

func quoteSQLString(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
