"""One reader for each mesh format. Each gives a file's parts, or says what is wrong.

trimesh's readers fill in concave faces, misplace relative indices and accept files
that are cut short, all in silence; assimp's drop face colours, units and textures.
"""
