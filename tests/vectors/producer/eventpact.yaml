eventpact: 1
namespace: com.example
teams:
  catalog:
    contact: catalog@example.com
defaults:
  # Some revisions break their readers on purpose.
  compatibility: none
