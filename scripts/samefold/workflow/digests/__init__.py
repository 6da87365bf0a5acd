"""The digests of code and of spectra that go into a job's identity."""
