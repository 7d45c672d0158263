"""One module a use case. Front ends call nothing below this layer."""
