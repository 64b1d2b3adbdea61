eventpact: 1
namespace: com.example
teams:
  catalog:
    contact: catalog@example.com
rules: {unindexed-join: allow, large-embedding: allow}
database:
  dialect: postgres
  ddl: [migrations]
