"""Tables, reports and copies that leave the program."""
