/* ---- Scenes from files ------------------------------------------------------------------------------------ */

/* Opens a file at `offset`, counted from SEEK_SET or SEEK_END, and says in `place` where that is. */
static inline FILE *ct_open_at_(const char *path, uint64_t offset, int origin, uint64_t *place) {
    FILE *file = NULL;
#ifdef _MSC_VER
    if (fopen_s(&file, path, "rb")) return NULL;
#else
    file = fopen(path, "rb");
#endif
    if (!file) return NULL;
    setvbuf(file, NULL, _IONBF, 0); /* or the C library reads ahead, into chunks that are not wanted */
#ifdef _WIN32
    int64_t reached = _fseeki64(file, (int64_t)offset, origin) ? -1 : _ftelli64(file);
#else
    int64_t reached = fseek(file, (long)offset, origin) ? -1 : ftell(file);
#endif
    *place = (uint64_t)reached;
    if (reached >= 0) return file;
    fclose(file);
    return NULL;
}

/* Each read opens the file anew, so threads share nothing, and a thousand parts hold no file open. */
static inline int ct_read_file_(void *path, uint64_t offset, void *out, size_t bytes) {
    uint64_t place;
    FILE *file = ct_open_at_((const char *)path, offset, SEEK_SET, &place);
    if (!file) return 0;
    int is_read = place == offset && fread(out, 1, bytes, file) == bytes;
    fclose(file);
    return is_read;
}

static inline int ct_file_source_(char *path, ct_source *source) {
    FILE *file = ct_open_at_(path, 0, SEEK_END, &source->file_bytes);
    source->read = ct_read_file_;
    source->user = path;
    return file && !fclose(file);
}

/* For a scene from ct_open_file: looks again for the parts that were missing, as when a download has ended.
 * A file that is damaged stays missing, and gives its error once the others have been looked for. */
static inline ct_status ct_find_parts(ct_scene *scene) {
    CT_REQUIRE_(scene->paths_, CT_ERROR_ABSENT);
    size_t path_bytes = strlen(scene->paths_) + 47;
    ct_status status = CT_OK;
    for (uint32_t number = 0; number < scene->package.part_count; number++) {
        char *path = scene->paths_ + (number + 1) * path_bytes;
        ct_source source;
        if (ct_has_part(scene, number)) continue;
        CT_TRY_(ct_part_path(&scene->package, number, scene->paths_, path, path_bytes));
        ct_status checked = ct_file_source_(path, &source) ? ct_set_part(scene, number, &source) : CT_OK;
        if (status == CT_OK) status = checked;
    }
    return status;
}

static inline ct_status ct_keep_paths_(ct_scene *scene, const char *root) {
    size_t length = strlen(root);
    scene->paths_ = (char *)ct_allocate_zeros_(&scene->options_, (size_t)scene->package.part_count + 1, length + 47);
    CT_REQUIRE_(scene->paths_, CT_ERROR_MEMORY);
    scene->package.source_.user = memcpy(scene->paths_, root, length);
    return ct_find_parts(scene);
}

/* Opens a .terrain file, with those of its parts that lie beside it. After an error `*scene` is NULL. */
static inline ct_status ct_open_file(ct_scene **scene, const char *path, const ct_options *options) {
    ct_source source;
    *scene = NULL;
    CT_REQUIRE_(ct_file_source_((char *)(uintptr_t)path, &source), CT_ERROR_READ);
    CT_TRY_(ct_open_source(scene, &source, options));
    ct_status status = ct_keep_paths_(*scene, path);
    if (status == CT_OK) return CT_OK;
    ct_close(*scene);
    *scene = NULL;
    return status;
}
