#!/bin/sh
# ssh runs this for a key's passphrase, which must stay off the command line.
printf '%s\n' "$PILLARLINE_SSH_PASSPHRASE"
