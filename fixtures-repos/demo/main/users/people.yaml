amara: {uid: 2001, roles: all}
jonas: {uid: 2002, roles: [bastion, web, lb, worker]}
mei: {uid: 2003, roles: [bastion, db, cache]}
