eventpact: 1
namespace: com.example.kitchen
teams:
  catalog:
    contact: catalog@example.com
database:
  dialect: postgres
  ddl: [schema.sql]
