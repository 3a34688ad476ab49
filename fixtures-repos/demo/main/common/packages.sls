packages:
  - curl
  - chrony
  - {{ "vim-enhanced" if grains.os_family == "RedHat" else "vim" }}
