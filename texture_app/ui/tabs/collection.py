PANELS: tuple = ()
