# The ijen command.
