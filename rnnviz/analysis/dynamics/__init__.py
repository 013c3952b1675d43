"""The network as a dynamical system: where its state comes to rest while the input holds still."""
