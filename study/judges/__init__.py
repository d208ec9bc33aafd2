"""Does a judge get better without labels? The live searches, whose calls are recorded, and ratings."""
