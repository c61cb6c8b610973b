"""Reading scenario files. Every fault is reported with its line."""
