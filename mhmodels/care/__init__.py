"""What a care team needs beside the scores: who a patient is, their contacts, and what has changed."""
