# Fuzzing.
