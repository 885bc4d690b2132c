package e2e_test

import (
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestAGuestOnAPhoneSeesRepliesAsTheyCome(t *testing.T) {
	t.Parallel()
	s, owner, guest := signedIn(t)
	bot := owner.Agent("helper", J{"visibility": "public", "admits": "everyone", "title": "Answers questions about orders"})
	Check(t, guest.Look(390, "light"))
	Check(t, guest.Do(chromedp.Navigate(s.Origin+"/@acme/helper")))
	guest.eval("window.stayed = true")
	guest.fill("Message", "Where is my order?")
	guest.setNetwork(time.Second, false)
	guest.click("Send")
	guest.until(`document.querySelector(".chat-message.pending")?.textContent === "Where is my order?"`)
	guest.setNetwork(latency, false)
	channel := bot.OK("read", J{"wait": 10, "ack": true}).Get("messages.0.channel").Str
	guest.until(`document.querySelector("#chat textarea").value === ""`)

	guest.fill("Message", "Half a thought")
	bot.OK("send", J{"channel": channel, "text": "It left **today**."})
	guest.sees("Where is my order?", "It left today.")
	owner.OK("take_over", J{"channel": channel})
	apology := owner.OK("send", J{"channel": channel, "text": "Sorry for the wait."}).Get("message.id").Str
	guest.sees("A person", "Sorry for the wait.")
	guest.holds("Message", "Half a thought")
	Equal(t, evalAs[int](guest, `document.querySelectorAll(".chat-message").length`), 3)
	Equal(t, guest.eval("document.cookie"), "")
	Equal(t, evalAs[bool](guest, `document.documentElement.scrollWidth <= 390`), true)
	Equal(t, evalAs[bool](guest, "window.stayed === true"), true)

	Check(t, guest.Do(chromedp.Navigate(s.Origin+"/@acme/helper")))
	guest.sees("Where is my order?", "Sorry for the wait.")
	guest.holds("Message", "Half a thought")

	owner.OK("erase", J{"message": apology})
	guest.stopsSeeing("Sorry for the wait.")
	guest.sees("This message was erased")

	owner.OK("hand_back", J{"channel": channel})
	bot.OK("send", J{"channel": channel, "text": "Did that help?", "choices": []string{"It did", "Not yet"}})
	guest.click("Not yet")
	Equal(t, bot.OK("read", J{"wait": 10}).Get("messages.0.text").Str, "Not yet")
	guest.until(`document.readyState === "complete" && document.querySelectorAll(".chat-message").length === 5`)
	guest.holds("Message", "Half a thought")
	guest.eval(`document.querySelector("#chat textarea").value = "x".repeat(70000)`)
	guest.click("Send")
	guest.until(`document.querySelector(".refusal").textContent.includes("64 KiB")`)
	guest.until(`document.querySelector("#chat textarea").value.length === 70000 && !document.querySelector(".pending")`)
}
