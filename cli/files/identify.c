/* Tells formats apart by extension and by signature, also those that are not read here. */
#include "files/identify.h"

#include "support/path.h"

#include <string.h>
#include <strings.h>

typedef struct known_format {
    const char *title;
    const file_format *format; /* NULL if it is not read */
    const char *extensions[6];
    const char *signatures[3];
    const char *conversion; /* Python that gives the array of such a FILE */
} known_format;

static const known_format known[] = {
    {"a .npy file", &format_npy, {".npy"}, {"\x93NUMPY"}, NULL},
    {"a PNG", &format_png, {".png"}, {"\x89PNG"}, NULL},
    {"a TIFF", &format_tiff, {".tif", ".tiff"}, {"II*", "II+", "MM"}, NULL},
    {"a JPEG", &format_jpeg, {".jpg", ".jpeg"}, {"\xff\xd8\xff"}, NULL},
    {"a raw file", &format_raw, {".raw", ".bin"}, {NULL}, NULL},
    {"an HDF5 file",
     NULL,
     {".h5", ".hdf5", ".hdf", ".he5"},
     {"\x89HDF"},
     "h5py.File(FILE)[NAME][...]"},
    {"a NetCDF file",
     NULL,
     {".nc", ".nc4"},
     {"CDF\x01", "CDF\x02"},
     "netCDF4.Dataset(FILE)[NAME][...].filled()"},
    {"a table in CSV", NULL, {".csv"}, {NULL}, "numpy.loadtxt(FILE, delimiter=',')"},
    {"text", NULL, {".txt", ".tsv"}, {NULL}, "numpy.loadtxt(FILE)"},
    {"a spreadsheet", NULL, {".xlsx", ".xls", ".ods"}, {NULL}, "pandas.read_excel(FILE).values"},
    {"an archive, as numpy.savez writes", NULL, {".npz"}, {"PK\x03\x04"}, "numpy.load(FILE)[NAME]"},
    {"a MATLAB file", NULL, {".mat"}, {"MATLAB"}, "scipy.io.loadmat(FILE)[NAME]"},
    {"a FITS file",
     NULL,
     {".fits", ".fit", ".fts"},
     {"SIMPLE  ="},
     "astropy.io.fits.getdata(FILE)"},
    {"a DICOM file", NULL, {".dcm", ".dicom"}, {NULL}, "pydicom.dcmread(FILE).pixel_array"},
    {"a NIfTI file", NULL, {".nii", ".nii.gz"}, {NULL}, "nibabel.load(FILE).get_fdata()"},
    {"an MRC file", NULL, {".mrc", ".mrcs"}, {NULL}, "mrcfile.read(FILE)"},
    {"a microscope maker's file",
     NULL,
     {".czi", ".nd2", ".lif", ".lsm", ".stk"},
     {NULL},
     "bioio.BioImage(FILE).data"},
    {"a picture of another format",
     NULL,
     {".bmp", ".gif", ".webp", ".pgm", ".ppm", ".jp2"},
     {"GIF8", "RIFF"},
     "PIL.Image.open(FILE)"},
};

static const known_format *find_by_extension(const char *path)
{
    const char *name = path_name(path);
    size_t length = strlen(name);
    for (const known_format *each = known; each < known + COUNT_OF(known); each++) {
        for (size_t i = 0; i < COUNT_OF(each->extensions) && each->extensions[i]; i++) {
            size_t ending = strlen(each->extensions[i]);
            if (length > ending && strcasecmp(name + length - ending, each->extensions[i]) == 0) {
                return each;
            }
        }
    }
    return NULL;
}

static const known_format *find_by_signature(const char *start)
{
    for (const known_format *each = known; each < known + COUNT_OF(known); each++) {
        for (size_t i = 0; i < COUNT_OF(each->signatures) && each->signatures[i]; i++) {
            if (strncmp(start, each->signatures[i], strlen(each->signatures[i])) == 0) {
                return each;
            }
        }
    }
    return NULL;
}

const file_format *format_of_path(const char *path)
{
    const known_format *found = find_by_extension(path);
    return found ? found->format : NULL;
}

static void advise(const known_format *found, problem *trouble)
{
    if (found->format) {
        problem_append(trouble, "; give it the extension %s", found->extensions[0]);
    } else {
        problem_append(trouble, "; convert it in Python, with numpy.save('a.npy', %s)",
                       found->conversion);
    }
}

bool refuse_extension(const char *path, bool is_saved, problem *trouble)
{
    const known_format *found = find_by_extension(path);
    if (!found) {
        return fail(trouble, OUTCOME_MISTAKE,
                    "the extension of %s is not .npy, .png, .tif, .jpg, .raw or .bin; give its "
                    "`format`: npy, png, tiff, jpeg or, for bare elements, raw (with `offset` to "
                    "skip a header)",
                    path);
    }
    problem_record(trouble, OUTCOME_MISTAKE, "%s is %s, which is not %s as data", path,
                   found->title, is_saved ? "saved" : "loaded");
    if (is_saved) {
        problem_append(trouble, "; save it as .npy or .tif, or put single values in a `table`");
    } else {
        advise(found, trouble);
    }
    if (!is_saved && strcmp(found->extensions[0], ".csv") == 0) {
        problem_append(trouble, ", or make its rows items, with `for_each: {row: {table: FILE}}`");
    }
    return false;
}

bool check_signature(const format_input *from, const file_format *expected)
{
    const known_format *own = known;
    while (own->format != expected) {
        own++;
    }
    if (!own->signatures[0]) {
        return true;
    }
    if (from->bytes == 0) {
        return refuse_input(from, "the file is empty");
    }
    char start[16] = "";
    if (!read_exactly(from->file, start, smaller(from->bytes, sizeof start - 1), from->trouble)) {
        return false;
    }
    rewind(from->file);
    const known_format *found = find_by_signature(start);
    if (found != own) {
        problem_record(from->trouble, OUTCOME_MISTAKE, "it is not %s", own->title);
    }
    if (found && found != own) {
        problem_append(from->trouble, " but %s", found->title);
        advise(found, from->trouble);
    }
    return found == own;
}
