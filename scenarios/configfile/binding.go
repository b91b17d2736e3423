package configfile

import "encoding"

// Binding ties one setting of a vendor's format to a field of S, whose zero value is the default.
type Binding[S any] struct {
	// Name is the vendor's name of the setting, and Key the scenario's.
	Name, Key string
	Read      func(s *S, text string) error
	Reset     func(s *S)
	// Write gives the value, and whether it is set.
	Write func(s *S) (string, bool)
}

// NewBinding binds the vendor setting name to field, which the scenario calls key.
func NewBinding[S any, T comparable](name, key string, field func(*S) *T, read func(string) (T, error), write func(T) string) Binding[S] {
	var unset T
	return Binding[S]{
		Name: name, Key: key,
		Read: func(s *S, text string) error {
			value, err := read(text)
			if err == nil {
				*field(s) = value
			}
			return err
		},
		Reset: func(s *S) { *field(s) = unset },
		Write: func(s *S) (string, bool) {
			if *field(s) == unset {
				return "", false
			}
			return write(*field(s)), true
		},
	}
}

// ParseText reads a value that the vendor writes as a scenario does.
func ParseText[T any, P interface {
	*T
	encoding.TextUnmarshaler
}](text string) (value T, err error) {
	err = P(&value).UnmarshalText([]byte(text))
	return value, err
}

// ParseOptional reads the value of a field that is a pointer.
func ParseOptional[T any](read func(string) (T, error)) func(string) (*T, error) {
	return func(text string) (*T, error) {
		value, err := read(text)
		return &value, err
	}
}

// ListNames returns the vendor's name of each of bindings.
func ListNames[S any](bindings []Binding[S]) (names []string) {
	for _, binding := range bindings {
		names = append(names, binding.Name)
	}
	return names
}
