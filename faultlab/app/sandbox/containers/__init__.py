"""`faultlab run --docker`: each copy's supervisor runs in a container of the app's own image."""
