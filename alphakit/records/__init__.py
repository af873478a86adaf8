"""Game records: readers and writers of their text formats, and the HDF5 dataset that stages exchange."""
