"""Operations on pixels: foreground, crops, warps and triangles."""
