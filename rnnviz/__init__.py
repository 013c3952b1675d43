"""A desktop lab that makes a recurrent network transparent."""
