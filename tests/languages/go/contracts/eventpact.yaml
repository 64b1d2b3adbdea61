eventpact: 1
namespace: com.example
teams:
  catalog:
    contact: catalog@example.com
