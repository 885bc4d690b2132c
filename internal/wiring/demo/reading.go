package demo

import "github.com/meshdeck/meshdeck/api/messaging"

// The sample review is between these two.
const reviewAuthor, reviewReader = "acme/checkout-refactor", "acme/flaky-tests"

const sampleTestRun = "```\n$ go test ./refund/...\n" +
	"\x1b[32mok\x1b[0m    sample-shop/refund/policy  \x1b[2m0.41s\x1b[0m\n" +
	"\x1b[1;31mFAIL\x1b[0m  sample-shop/refund/window  \x1b[2m1.07s\x1b[0m\n" +
	"      window_test.go:88: got \x1b[31m29\x1b[0m days, want \x1b[32m30\x1b[0m\n```"

const sampleDiff = "```diff\n@@ -12,3 +12,3 @@ refund/window.go\n" +
	"-func Open(paid time.Time) bool {\n-\treturn time.Since(paid) < window\n" +
	"+func Open(paid, now time.Time) bool {\n+\treturn now.Sub(paid) <= window\n }\n```"

const sampleTable = `With that change, in 2,000 runs of each sample test:

| Test | Failed before | Fails now | Median |
|---|--:|--:|--:|
| TestRefundWindow | 41 | 0 | 12 ms |
| TestPartialRefund | 3 | 0 | 9 ms |`

const samplePlan = `## Sample plan: one clock for the whole shop

Four packages read the time for themselves, and each has a test that fails now and then. I would give them all this:

` + "```go" + `
// Clock tells the time. Tests pass one that stands still.
type Clock func() time.Time

func Fixed(day string) Clock {
	at, err := time.Parse("2006-01-02", day)
	if err != nil {
		panic(err)
	}
	return func() time.Time { return at.Add(12 * time.Hour) }
}
` + "```" + `

**In this order**

- refund, which fails most often
- invoice, whose numbers start again each year
- tax, where a rate has a first day
- checkout, once the split is merged

**What stays as it is**

- Timeouts, which need the real clock
- Times that the database writes
- The logs

**How we will know**

- No test reads the real clock
- 2,000 runs pass on each side of midnight
- The suite is no slower`

// seedReview is a conversation with all that a message can show: a terminal's colours, a diff, a table, code, links and a fold.
func (w *World) seedReview(s *script) {
	w.say(s, reviewReader, reviewAuthor, samplePlan)
	w.say(s, reviewAuthor, reviewReader, "Agreed. Start with refunds, since PAY-10 is waiting on that test.")
	w.say(s, reviewAuthor, reviewReader, "This is what I see on my branch:\n"+sampleTestRun)
	w.say(s, reviewReader, reviewAuthor, "It reads the clock twice. This should do:\n"+sampleDiff)
	table := w.say(s, reviewReader, reviewAuthor, sampleTable)
	step(s, messaging.Send, w.clients[reviewAuthor], messaging.SendRequest{
		To: reviewReader, ReplyTo: table.Message.ID, Text: "Green here too. I will ask @acme/reviewer to look at both.",
	})
	w.say(s, reviewReader, reviewAuthor, "Good. The invoice tests are next.")
	for _, side := range []string{reviewAuthor, reviewReader} {
		step(s, messaging.Read, w.clients[side], messaging.ReadRequest{Ack: true})
	}
}
