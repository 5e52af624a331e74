"""The objects of a catalogue that have a mesh."""
