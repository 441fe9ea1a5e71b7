"""The package: its byte format, filters, writer and reader."""
