"""What will run, when and on which machine. Knows neither platform."""
