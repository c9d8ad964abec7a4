"""Mail to members, visitors and the front desk."""
