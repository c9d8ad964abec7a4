# Charges this month's rent once. BUG=no-keys leaves the idempotency key out.
require "net/http"

form = "amount=900&currency=usd&confirm=true&payment_method=pm_card_visa&off_session=true"
headers = {
  "Authorization" => "Bearer #{ENV.fetch("STRIPE_SECRET_KEY")}",
  "Content-Type" => "application/x-www-form-urlencoded",
}
headers["Idempotency-Key"] = "rent-march" unless ENV["BUG"] == "no-keys"
reply = Net::HTTP.post(URI("https://api.stripe.com/v1/payment_intents"), form, headers)
abort reply.body unless reply.code == "200"
