package trino

import (
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// matchTimeout bounds one match by backtracking, which can take exponential time.
var matchTimeout = 5 * time.Second

// backtrackingSyntax matches look-around, atomic groups, back-references and possessive quantifiers, which Java has and
// package regexp lacks.
var backtrackingSyntax = regexp.MustCompile(`\(\?(<?[=!]|>)|\\([1-9]|k<)|[*+?}]\+`)

// A compiledPattern matches only whole strings, as Java's Matcher.matches does.
type compiledPattern struct {
	// captureNames has an entry for each result of findCaptures, which is empty for an unnamed one.
	captureNames []string
	// findCaptures returns nil if text does not match. Its result must not be modified.
	findCaptures func(text string) []string
	// hasTimedOut is true once a match has exceeded matchTimeout. No new text matches after that, and validation fails.
	hasTimedOut atomic.Bool
}

// patternCache maps a pattern to its *compiledPattern, since a search creates a policy for thousands of runs.
var patternCache sync.Map

// compilePattern uses package regexp, which matches in linear time, unless pattern needs backtracking.
func compilePattern(pattern string) (*compiledPattern, error) {
	if cached, found := patternCache.Load(pattern); found {
		return cached.(*compiledPattern), nil
	}
	compiled, err := compileLinear(pattern)
	if err != nil && backtrackingSyntax.MatchString(pattern) {
		compiled, err = compileBacktracking(pattern)
	}
	if err != nil {
		return nil, err
	}
	cached, _ := patternCache.LoadOrStore(pattern, compiled)
	return cached.(*compiledPattern), nil
}

// compileAnchored compiles pattern alone first, since the anchoring group could balance its parentheses.
func compileAnchored[R any](pattern string, compile func(string) (*R, error)) (*R, error) {
	if _, err := compile(pattern); err != nil {
		return nil, err
	}
	return compile(`\A(?:` + pattern + `)\z`)
}

func compileLinear(pattern string) (*compiledPattern, error) {
	expression, err := compileAnchored(pattern, regexp.Compile)
	if err != nil {
		return nil, err
	}
	return &compiledPattern{captureNames: expression.SubexpNames(), findCaptures: expression.FindStringSubmatch}, nil
}

func compileBacktracking(pattern string) (*compiledPattern, error) {
	expression, err := compileAnchored(pattern, func(text string) (*regexp2.Regexp, error) {
		// As in Java, classes such as \w are ASCII, and named captures are numbered with the others.
		return regexp2.Compile(text, regexp2.RE2, regexp2.OptionMaintainCaptureOrder())
	})
	if err != nil {
		return nil, err
	}
	expression.MatchTimeout = matchTimeout
	compiled := new(compiledPattern)
	for index, name := range expression.GetGroupNames() {
		if name == strconv.Itoa(index) {
			name = ""
		}
		compiled.captureNames = append(compiled.captureNames, name)
	}
	// Each text is matched once, during validation. A match that timed out later, in a stopped process, would misroute queries.
	var capturesByText sync.Map
	compiled.findCaptures = func(text string) (captures []string) {
		if cached, found := capturesByText.Load(text); found {
			return cached.([]string)
		} else if compiled.hasTimedOut.Load() {
			return nil
		}
		match, err := expression.FindStringMatch(text)
		if err != nil {
			compiled.hasTimedOut.Store(true)
		} else if match != nil {
			for _, group := range match.Groups() {
				captures = append(captures, group.String())
			}
		}
		capturesByText.Store(text, captures)
		return captures
	}
	return compiled, nil
}

// matchPattern reports whether pattern is nil or matches text, and adds its named captures to variables if that is
// not nil.
func matchPattern(pattern *string, text string, variables map[string]string) bool {
	if pattern == nil {
		return true
	}
	compiled, err := compilePattern(*pattern)
	if err != nil {
		return false
	}
	captures := compiled.findCaptures(text)
	for i, capture := range captures {
		if name := compiled.captureNames[i]; name != "" && variables != nil {
			variables[name] = capture
		}
	}
	return captures != nil
}
