"""Meeting room bookings. Times are local and carry no zone."""
