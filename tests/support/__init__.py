"""What tests and evals share: a scripted model server on loopback, and a user with an empty home folder."""
