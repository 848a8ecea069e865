version: v2
modules:
  - path: .
    excludes: [grpc, python]
lint:
  use: [STANDARD]
  except:
    # The API follows Google's guidelines, in which a call returns the resource itself, a service is named for its
    # resources, and the values of a nested enum have no prefix.
    - ENUM_VALUE_PREFIX
    - RPC_REQUEST_RESPONSE_UNIQUE
    - RPC_RESPONSE_STANDARD_NAME
    - SERVICE_SUFFIX
    # CheckJob takes just what UploadJob does.
    - RPC_REQUEST_STANDARD_NAME
