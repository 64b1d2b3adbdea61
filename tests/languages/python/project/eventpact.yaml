eventpact: 1
namespace: com.example

teams:
  shop:
    contact: shop@example.com
