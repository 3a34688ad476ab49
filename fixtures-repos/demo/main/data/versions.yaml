shop: 4.2.1
postgres: 16
