motd: Staging. Anything here may be wiped.
