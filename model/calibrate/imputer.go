package calibrate

import (
	"cmp"
	"slices"

	"wlmsim/model"
)

// imputer finds the known values of similar rows, to fill in missing ones. It collects those of classes on first use.
type imputer[T cmp.Ordered] struct {
	*calibrator
	getValue            func(rowIndex int) (value T, isKnown bool)
	byTemplate, byClass [][]T
}

// newImputer returns an imputer for the rows for which isImputed is true.
func newImputer[T cmp.Ordered](c *calibrator, isImputed func(*model.Row) bool, getValue func(rowIndex int) (T, bool)) *imputer[T] {
	p, isNeeded := &imputer[T]{calibrator: c, getValue: getValue}, make([]bool, max(1, len(c.Templates)))
	for i := range c.Rows {
		if row := &c.Rows[i]; !isNeeded[row.Template] && row.Template != 0 && isImputed(row) {
			isNeeded[row.Template] = true
		}
	}
	p.byTemplate = p.collectValues(len(isNeeded), func(row *model.Row) (int32, bool) { return row.Template, isNeeded[row.Template] })
	return p
}

// collectValues returns the known values of each group, in ascending order. A large group keeps a reservoir sample,
// which suffices for a median.
func (p *imputer[T]) collectValues(groupCount int, getGroup func(*model.Row) (group int32, isNeeded bool)) [][]T {
	const reservoirSize = 1 << 12
	groups, seenCounts := make([][]T, groupCount), make([]uint64, groupCount)
	for i := range p.Rows {
		group, isNeeded := getGroup(&p.Rows[i])
		if !isNeeded {
			continue
		}
		value, isKnown := p.getValue(i)
		if !isKnown {
			continue
		}
		if seenCounts[group]++; len(groups[group]) < reservoirSize {
			groups[group] = append(groups[group], value)
		} else if slot := model.MixSeed(0, seenCounts[group]) % seenCounts[group]; slot < reservoirSize {
			groups[group][slot] = value
		}
	}
	for _, values := range groups {
		slices.Sort(values)
	}
	return groups
}

func (p *imputer[T]) getClassValues() [][]T {
	if p.byClass == nil {
		p.byClass = p.collectValues(len(p.classes), func(row *model.Row) (int32, bool) { return p.classByProfile[row.Profile], true })
	}
	return p.byClass
}

// getValues returns the values of the row's template, else of its class, in ascending order.
func (p *imputer[T]) getValues(row *model.Row) []T {
	if values := p.byTemplate[row.Template]; len(values) > 0 {
		return values
	}
	return p.getClassValues()[p.classByProfile[row.Profile]]
}
