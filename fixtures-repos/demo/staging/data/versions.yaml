shop: 4.3.0-rc1
postgres: 17
