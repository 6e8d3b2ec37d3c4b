<a:tblStyleLst xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main" def="{8B1F4D6A-52C7-4E39-B0A8-7C3D9E215F40}">
  <a:tblStyle styleId="{8B1F4D6A-52C7-4E39-B0A8-7C3D9E215F40}" styleName="POP audit">
    <a:wholeTbl>
      <a:tcTxStyle><a:fontRef idx="minor"><a:schemeClr val="tx1"/></a:fontRef><a:schemeClr val="tx1"/></a:tcTxStyle>
      <a:tcStyle>
        <a:tcBdr>
          <a:left><a:ln><a:noFill/></a:ln></a:left>
          <a:right><a:ln><a:noFill/></a:ln></a:right>
          <a:top><a:ln><a:noFill/></a:ln></a:top>
          <a:bottom><a:ln w="6350"><a:solidFill><a:schemeClr val="bg1"><a:lumMod val="82000"/></a:schemeClr></a:solidFill></a:ln></a:bottom>
          <a:insideH><a:ln w="6350"><a:solidFill><a:schemeClr val="bg1"><a:lumMod val="82000"/></a:schemeClr></a:solidFill></a:ln></a:insideH>
          <a:insideV><a:ln><a:noFill/></a:ln></a:insideV>
        </a:tcBdr>
        <a:fill><a:noFill/></a:fill>
      </a:tcStyle>
    </a:wholeTbl>
    <a:firstRow>
      <a:tcTxStyle b="on"><a:fontRef idx="minor"><a:schemeClr val="bg1"/></a:fontRef><a:schemeClr val="bg1"/></a:tcTxStyle>
      <a:tcStyle>
        <a:tcBdr/>
        <a:fill><a:solidFill><a:schemeClr val="tx2"/></a:solidFill></a:fill>
      </a:tcStyle>
    </a:firstRow>
  </a:tblStyle>
</a:tblStyleLst>
