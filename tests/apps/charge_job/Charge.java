// Charges this month's rent once. BUG=no-keys leaves the idempotency key out.
import java.net.HttpURLConnection;
import java.net.URI;

public class Charge {
  public static void main(String[] arguments) throws Exception {
    String form = "amount=900&currency=usd&confirm=true&payment_method=pm_card_visa&off_session=true";
    var call = (HttpURLConnection) URI.create("https://api.stripe.com/v1/payment_intents").toURL().openConnection();
    call.setRequestProperty("Authorization", "Bearer " + System.getenv("STRIPE_SECRET_KEY"));
    call.setRequestProperty("Content-Type", "application/x-www-form-urlencoded");
    if (!"no-keys".equals(System.getenv("BUG"))) {
      call.setRequestProperty("Idempotency-Key", "rent-march");
    }
    call.setDoOutput(true);
    call.getOutputStream().write(form.getBytes());
    // It throws unless the status is 2xx.
    call.getInputStream().readAllBytes();
  }
}
