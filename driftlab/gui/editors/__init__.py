"""The experiment dock. Forms are generated from declared parameters, and each edit makes a new session."""
