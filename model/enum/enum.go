// Package enum parses a name from a fixed set, and suggests a correction for an unknown name.
package enum

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// FindNearest returns the entry of known that unknown is a probable misspelling of, or "" if there is none.
func FindNearest(unknown string, known []string) string {
	const maxComparedLength = 64
	unknown = strings.ToLower(unknown[:min(len(unknown), maxComparedLength)])
	nearest, minDistance := "", max(2, len(unknown)/3)+1
	for _, name := range known {
		lower := strings.ToLower(name)
		distance := levenshtein.ComputeDistance(unknown, lower)
		if len(unknown) > 3 && strings.Contains(lower, unknown) {
			distance = min(distance, 2)
		}
		if distance == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(unknown))), slices.Sorted(slices.Values([]byte(lower)))) {
			distance = 1 // two letters swapped
		}
		if distance < minDistance {
			nearest, minDistance = name, distance
		}
	}
	return nearest
}

// SuggestName returns the fix for an unknown name: the nearest known name, or else the list of choices.
func SuggestName(unknown string, known []string) string {
	const maxListedCount = 30
	switch nearest := FindNearest(unknown, known); {
	case nearest != "":
		return fmt.Sprintf("did you mean %q?", nearest)
	case len(known) == 0:
		return "there are none"
	case len(known) > maxListedCount:
		return "choose from " + strings.Join(known[:maxListedCount], ", ") + " and others"
	}
	return "choose from " + strings.Join(known, ", ")
}

// ParseName finds text among names, ignoring case. valueKind names the kind of value in the error.
func ParseName(valueKind, text string, names []string) (int, error) {
	text = strings.TrimSpace(text)
	for i, name := range names {
		if strings.EqualFold(name, text) {
			return i, nil
		}
	}
	return 0, &unknownNameError{valueKind, text, names}
}

// An unknownNameError computes its suggestion only if it is shown, since some callers have a default for an unknown name.
type unknownNameError struct {
	valueKind, text string
	names           []string
}

func (e *unknownNameError) Error() string {
	return "unknown " + e.valueKind + "; " + SuggestName(e.text, e.names)
}

// ParseInto sets an enumeration, whose values count from zero, by its name.
func ParseInto[T ~uint8](into *T, valueKind string, text []byte, names []string) error {
	i, err := ParseName(valueKind, string(text), names)
	*into = T(i)
	return err
}
