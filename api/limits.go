package api

// Limit is what a field takes, as schemas say it. The service checks it with the same constants.
type Limit struct {
	// Values, if there are any, are all that a text, or each text of a list, may be.
	Values []string
	// Min and Max bound a text's characters, a list's items or a number. Zero is no bound.
	Min, Max int
	// Format is one of JSON Schema's, such as uri or date.
	Format string
	// Unless names a flag that lets a required field be left out. Schemas then list the field as optional, and say so.
	Unless string
}

// Limits gives the limits of some of a struct's fields, by their JSON names.
type Limits map[string]Limit

// Limited is a struct that has limits. Those of the structs that it embeds hold too, unless it names the same field.
type Limited interface{ Limits() Limits }

// OneOf is the limit of a field that takes a few words.
func OneOf[T ~string](values ...T) Limit {
	limit := Limit{Values: make([]string, len(values))}
	for i, value := range values {
		limit.Values[i] = string(value)
	}
	return limit
}

// MaxPage is the most rows on a page.
const MaxPage = 200

// Limits is for schemas.
func (Paging) Limits() Limits { return Limits{"limit": {Max: MaxPage}} }
