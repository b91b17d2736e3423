package redshift

import (
	"errors"

	"wlmsim/model/enum"
)

// Mode is manual WLM, automatic WLM or Redshift Serverless.
type Mode uint8

// The modes.
const (
	Manual Mode = iota
	Auto
	Serverless
)

var modeNames = []string{"manual", "auto", "serverless"}

func (m Mode) String() string { return modeNames[m] }

// MarshalText writes the mode's name.
func (m Mode) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText reads a mode's name.
func (m *Mode) UnmarshalText(text []byte) error { return enum.ParseInto(m, "mode", text, modeNames) }

// Priority ranks the queues of auto WLM. The zero value is normal.
type Priority int8

// The priorities.
const (
	Lowest Priority = iota - 2
	Low
	Normal
	High
	Highest
)

var priorityNames = []string{"lowest", "low", "normal", "high", "highest"}

func (p Priority) String() string { return priorityNames[p-Lowest] }

// MarshalText writes the priority's name.
func (p Priority) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText reads a priority's name.
func (p *Priority) UnmarshalText(text []byte) error {
	i, err := enum.ParseName("priority", string(text), priorityNames)
	*p = Normal
	if err == nil {
		*p = Priority(i) + Lowest
	}
	return err
}

// ScalingMode indicates whether a queue's waiting queries may go to concurrency-scaling clusters.
type ScalingMode uint8

// The scaling modes.
const (
	ScalingOff ScalingMode = iota
	ScalingAuto
)

var scalingModeNames = []string{"off", "auto"}

func (m ScalingMode) String() string { return scalingModeNames[m] }

// MarshalText writes the mode's name.
func (m ScalingMode) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText reads a mode's name.
func (m *ScalingMode) UnmarshalText(text []byte) error {
	if _, err := enum.ParseName("", string(text), []string{"on", "true"}); err == nil {
		return errors.New(`write "auto" to turn concurrency scaling on, or "off"`)
	}
	return enum.ParseInto(m, "concurrency scaling mode", text, scalingModeNames)
}

// Action is what a monitoring rule does. The actions are in ascending order of severity.
type Action uint8

// The actions.
const (
	Log Action = iota
	ChangePriority
	Hop
	Abort
)

var actionNames = []string{"log", "change_query_priority", "hop", "abort"}

func (a Action) String() string { return actionNames[a] }

// MarshalText writes the action's name.
func (a Action) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText reads an action's name.
func (a *Action) UnmarshalText(text []byte) error {
	return enum.ParseInto(a, "action", text, actionNames)
}

// Period is the interval at which a usage limit resets.
type Period uint8

// The periods.
const (
	Monthly Period = iota
	Weekly
	Daily
)

var periodNames = []string{"monthly", "weekly", "daily"}

func (p Period) String() string { return periodNames[p] }

// MarshalText writes the period's name.
func (p Period) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText reads a period's name.
func (p *Period) UnmarshalText(text []byte) error {
	return enum.ParseInto(p, "period", text, periodNames)
}

// BreachAction is what happens when a usage limit is reached.
type BreachAction uint8

// The actions on a breach. Only BreachDisable changes what queries do.
const (
	BreachLog BreachAction = iota
	BreachAlert
	BreachDisable
)

var breachNames = []string{"log", "alert", "disable"}

func (b BreachAction) String() string { return breachNames[b] }

// MarshalText writes the action's name.
func (b BreachAction) MarshalText() ([]byte, error) { return []byte(b.String()), nil }

// UnmarshalText reads an action's name.
func (b *BreachAction) UnmarshalText(text []byte) error {
	return enum.ParseInto(b, "action", text, breachNames)
}

// Isolation decides whether inserts and copies into one table wait for each other.
type Isolation uint8

// The isolation levels.
const (
	Snapshot Isolation = iota
	Serializable
)

var isolationNames = []string{"snapshot", "serializable"}

func (i Isolation) String() string { return isolationNames[i] }

// MarshalText writes the level's name.
func (i Isolation) MarshalText() ([]byte, error) { return []byte(i.String()), nil }

// UnmarshalText reads a level's name.
func (i *Isolation) UnmarshalText(text []byte) error {
	return enum.ParseInto(i, "isolation level", text, isolationNames)
}
