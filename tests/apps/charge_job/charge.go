// Charges this month's rent once. BUG=no-keys leaves the idempotency key out.
package main

import (
	"io"
	"log"
	"net/http"
	"os"
	"strings"
)

func main() {
	form := "amount=900&currency=usd&confirm=true&payment_method=pm_card_visa&off_session=true"
	request, _ := http.NewRequest("POST", "https://api.stripe.com/v1/payment_intents", strings.NewReader(form))
	request.Header.Set("Authorization", "Bearer "+os.Getenv("STRIPE_SECRET_KEY"))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if os.Getenv("BUG") != "no-keys" {
		request.Header.Set("Idempotency-Key", "rent-march")
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		log.Fatal(err)
	}
	if body, err := io.ReadAll(reply.Body); err != nil || reply.StatusCode != 200 {
		log.Fatal(err, string(body))
	}
}
