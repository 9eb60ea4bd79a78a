repo:
  namespace: gpuaij
  api: v2.0
