"""Pictures of cells whose memory is linear."""
