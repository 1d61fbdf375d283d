"""The preview of a data file, which shows how it is read and lets the user correct that."""
